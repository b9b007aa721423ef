# Script: writes the bytes of INPUT to OUTPUT as the body of a C array.
file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${digits}")
file(WRITE "${OUTPUT}" "${bytes}\n")
