# Writes the files in FOLDER to OUTPUT as the TABLE that cli/shell/embedded.h declares.

file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(table "")
foreach(name ${names})
  file(READ ${FOLDER}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND table "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"shell/embedded.h\"\n\nconst embedded_file ${TABLE}[] = {\n${table}    {0},\n};\n")
