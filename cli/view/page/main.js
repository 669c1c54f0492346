// Starts the page, at the view that its address holds.

import {explain, getHomeInfo, getInfo} from './api.js';
import {App} from './app.js';
import {element} from './canvas.js';
import {listenToControls} from './controls.js';
import {listenToGestures} from './gestures.js';
import {StageBox} from './stages.js';
import {View} from './view.js';

async function main() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const home = await getHomeInfo();
  const stages = fields.get('stages') ?? home.stages;
  let refusal = '';
  const info = stages === home.stages ? home : await getInfo(stages).catch(error => {
    refusal = explain(error) ?? '';
    return home;
  });
  const view = new View(info);
  view.fromAddress(fields);
  const app = new App(view, home);
  new StageBox(app).complain(refusal, stages);
  listenToGestures(app);
  listenToControls(app);
  app.start();
}

window.onhashchange = () => location.reload();
main().catch(error => {
  Object.assign(element('trouble', HTMLElement), {textContent: explain(error), hidden: false});
});
