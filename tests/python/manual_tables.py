"""The manual's tables that are made from the library. Running this file writes them anew."""

import re
import sys
import textwrap

from program import BUILD, REPOSITORY

HEADERS = REPOSITORY / "include" / "sigmill"
GENERATED = re.compile(r"(<!-- generated: (.+?) -->\n)(?s:.*?)(<!-- end -->)")


def table(*rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def as_code(names, between=" "):
    return between.join(f"`{name}`" for name in names)


def library_stages():
    from sigmill import stages

    return stages()


def stage_table():
    rows = [("stage", "what it does", "[options](#options)")]
    for stage in library_stages():
        usage = stage.name + (f":{stage.arguments}" if stage.arguments else "")
        rows.append((f"`{usage}`", stage.help, as_code(option.name for option in stage.options)))
    return table(*rows)


def option_table():
    owners = {}
    for stage in library_stages():
        for option in stage.options:
            owners.setdefault(option, []).append(stage.name)
    rows = [
        (f"`{o.name}={o.values}`", as_code(filter(None, [o.default])), o.help, ", ".join(names))
        for o, names in sorted(owners.items(), key=lambda entry: entry[0].name)
    ]
    return table(("option", "default", "meaning", "of"), *rows)


def declared_names(header):
    """Functions, types and constants, each in the header's order."""
    code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    enumerators = "".join(re.findall(r"\benum\b[^;{]*\{(.*?)\}", code, re.DOTALL))
    types = re.findall(r"typedef (?:struct|enum|union) (sgm_\w+)|typedef [^;{]*\(\*(sgm_\w+)", code)
    return {
        "Functions": re.findall(r"\b(sgm_\w+)\(", code),
        "Types": ["".join(found) for found in types],
        "Constants": re.findall(r"^\s*(SGM_\w+)", enumerators.replace(",", "\n"), re.MULTILINE)
        + re.findall(r"#define (SGM_\w+)", code),
    }


def header_section(header):
    opening = re.match(r"/\* (.*?\.)\s", header.read_text().replace("\n * ", " "), re.DOTALL)[1]
    link = f"[{header.name}](../include/sigmill/{header.name})"
    lists = [
        textwrap.fill(
            f"- {kind}: {as_code(dict.fromkeys(names), ', ')}", 100, subsequent_indent="  "
        )
        for kind, names in declared_names(header).items()
        if names
    ]
    return "\n".join([f"## {link}\n", textwrap.fill(opening, 100) + "\n", *lists])


def c_names():
    headers = (path for path in sorted(HEADERS.glob("*.h")) if path.name != "sigmill.h")
    return "\n\n".join(map(header_section, headers))


TABLES = {"stages": stage_table, "stage options": option_table, "C names": c_names}


def renewed(text):
    return GENERATED.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n\n{found[3]}", text)


if __name__ == "__main__":
    sys.path.insert(0, str(BUILD / "python"))
    for page in REPOSITORY.glob("docs/*.md"):
        page.write_text(renewed(page.read_text(encoding="utf-8")), encoding="utf-8")
