"""WebAssembly modules, which give compiled functions their files and declarations."""
