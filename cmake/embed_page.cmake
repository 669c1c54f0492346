# Writes the files in FOLDER to OUTPUT as the table that cli/view/page.h declares.

file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(table "")
foreach(name ${names})
  file(READ ${FOLDER}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND table "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"view/page.h\"\n\nconst page_file page_files[] = {\n${table}    {0},\n};\n")
