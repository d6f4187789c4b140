"""The bits that say which columns of a frame or func row mean something."""

INLINED = 1
FRAME_FLAGS = {
    "address": 2,
    "lib": 2,
    "category": 4,
    "subcategory": 4,
    "nativeSymbol": 8,
    "line": 16,
    "column": 32,
    "originalLocation": 64,
}
# One bit covers both the lib and the address, so we save either one alone in a column of our own.
LONE_LIB = "profviewerLib"
LONE_ADDRESS = "profviewerAddress"

IS_JS = 1
RELEVANT = 2
FUNC_FLAGS = {
    "resource": 4,
    "source": 8,
    "lineNumber": 16,
    "columnNumber": 32,
    "originalLocation": 64,
}
