/******/ (() => { // webpackBootstrap
/******/ 	"use strict";
/******/ 	var __webpack_modules__ = ({

/***/ "./src/shapes.ts"
/*!***********************!*\
  !*** ./src/shapes.ts ***!
  \***********************/
(__unused_webpack_module, __webpack_exports__, __webpack_require__) {

__webpack_require__.r(__webpack_exports__);
/* harmony export */ __webpack_require__.d(__webpack_exports__, {
/* harmony export */   FACES: () => (/* binding */ FACES),
/* harmony export */   Grid: () => (/* binding */ Grid),
/* harmony export */   arrow: () => (/* binding */ arrow),
/* harmony export */   declared: () => (/* binding */ declared),
/* harmony export */   table: () => (/* binding */ table),
/* harmony export */   typed: () => (/* binding */ typed),
/* harmony export */   waited: () => (/* binding */ waited)
/* harmony export */ });
// One function of each shape. Each divides in a loop, on the line that names it.
const FACES = "😀😀😀😀😀😀😀😀 é";
function declared(size) {
    let x = FACES.length;
    for (let i = 1; i < size.n; i++) {
        x = (x * 3 + i) % 1013; // declared
    }
    return x;
}
const arrow = (n) => {
    let x = 1;
    for (let i = 1; i < n; i++)
        x = (x * 5 + i) % 1019; // arrow
    return x;
};
const typed = n => {
    let x = 1;
    for (let i = 1; i < n; i++)
        x = (x * 9 + i) % 1021; // typed
    return x;
};
async function waited(n) {
    let x = 1;
    for (let i = 1; i < n; i++)
        x = (x * 11 + i) % 1031; // waited
    return x;
}
class Grid {
    n;
    x = 1;
    constructor(n) {
        this.n = n;
        for (let i = 1; i < n; i++)
            this.x = (this.x * 13 + i) % 1033; // Grid
    }
    get area() {
        for (let i = 1; i < this.n; i++)
            this.x = (this.x * 15 + i) % 1039; // get area
        return this.#hidden();
    }
    #hidden() {
        for (let i = 1; i < this.n; i++)
            this.x = (this.x * 17 + i) % 1049; // #hidden
        return this.x;
    }
    static method(n) {
        let x = 1;
        for (let i = 1; i < n; i++)
            x = (x * 19 + i) % 1051; // method
        return x;
    }
}
const table = {
    property: function (n) {
        let x = 1;
        for (let i = 1; i < n; i++)
            x = (x * 21 + i) % 1061; // property
        return x;
    },
};


/***/ },

/***/ "./node_modules/@acme/mix/index.js"
/*!*****************************************!*\
  !*** ./node_modules/@acme/mix/index.js ***!
  \*****************************************/
(__unused_webpack___webpack_module__, __webpack_exports__, __webpack_require__) {

__webpack_require__.r(__webpack_exports__);
/* harmony export */ __webpack_require__.d(__webpack_exports__, {
/* harmony export */   scramble: () => (/* binding */ scramble)
/* harmony export */ });
function scramble(n) {
  let x = 1;
  for (let i = 1; i < n; i++) x = (x * 7 + i) % 1009;
  return x;
}


/***/ }

/******/ 	});
/************************************************************************/
/******/ 	// The module cache
/******/ 	var __webpack_module_cache__ = {};
/******/ 	
/******/ 	// The require function
/******/ 	function __webpack_require__(moduleId) {
/******/ 		// Check if module is in cache
/******/ 		var cachedModule = __webpack_module_cache__[moduleId];
/******/ 		if (cachedModule !== undefined) {
/******/ 			return cachedModule.exports;
/******/ 		}
/******/ 		// Create a new module (and put it into the cache)
/******/ 		var module = __webpack_module_cache__[moduleId] = {
/******/ 			// no module.id needed
/******/ 			// no module.loaded needed
/******/ 			exports: {}
/******/ 		};
/******/ 	
/******/ 		// Execute the module function
/******/ 		if (!(moduleId in __webpack_modules__)) {
/******/ 			delete __webpack_module_cache__[moduleId];
/******/ 			var e = new Error("Cannot find module '" + moduleId + "'");
/******/ 			e.code = 'MODULE_NOT_FOUND';
/******/ 			throw e;
/******/ 		}
/******/ 		__webpack_modules__[moduleId](module, module.exports, __webpack_require__);
/******/ 	
/******/ 		// Return the exports of the module
/******/ 		return module.exports;
/******/ 	}
/******/ 	
/************************************************************************/
/******/ 	/* webpack/runtime/define property getters */
/******/ 	// define getter/value functions for harmony exports
/******/ 	__webpack_require__.d = (exports, definition) => {
/******/ 		for(var key in definition) {
/******/ 			if(__webpack_require__.o(definition, key) && !__webpack_require__.o(exports, key)) {
/******/ 				Object.defineProperty(exports, key, { enumerable: true, get: definition[key] });
/******/ 			}
/******/ 		}
/******/ 	};
/******/ 	
/******/ 	/* webpack/runtime/hasOwnProperty shorthand */
/******/ 	__webpack_require__.o = (obj, prop) => (Object.prototype.hasOwnProperty.call(obj, prop));
/******/ 	
/******/ 	/* webpack/runtime/make namespace object */
/******/ 	// define __esModule on exports
/******/ 	__webpack_require__.r = (exports) => (Object.defineProperties(exports, { [Symbol.toStringTag]: { value: 'Module' }, __esModule: { value: true } }));
/******/ 	
/************************************************************************/
let __webpack_exports__ = {};
// This entry needs to be wrapped in an IIFE because it needs to be isolated against other modules in the chunk.
(() => {
/*!*********************!*\
  !*** ./src/main.ts ***!
  \*********************/
__webpack_require__.r(__webpack_exports__);
/* harmony import */ var _acme_mix__WEBPACK_IMPORTED_MODULE_0__ = __webpack_require__(/*! @acme/mix */ "./node_modules/@acme/mix/index.js");
/* harmony import */ var _shapes_js__WEBPACK_IMPORTED_MODULE_1__ = __webpack_require__(/*! ./shapes.js */ "./src/shapes.ts");


async function main(n) {
    let sum = 0;
    for (let step = 0; step < 2; step++) {
        sum += (0,_shapes_js__WEBPACK_IMPORTED_MODULE_1__.declared)({ n }) + (0,_shapes_js__WEBPACK_IMPORTED_MODULE_1__.arrow)(n) + (0,_shapes_js__WEBPACK_IMPORTED_MODULE_1__.typed)(n) + (await (0,_shapes_js__WEBPACK_IMPORTED_MODULE_1__.waited)(n)) + (0,_acme_mix__WEBPACK_IMPORTED_MODULE_0__.scramble)(n);
        sum += new _shapes_js__WEBPACK_IMPORTED_MODULE_1__.Grid(n).area + _shapes_js__WEBPACK_IMPORTED_MODULE_1__.Grid.method(n) + _shapes_js__WEBPACK_IMPORTED_MODULE_1__.table.property(n);
        [n].forEach((m) => {
            for (let i = 1; i < m; i++)
                sum = (sum * 23 + i) % 1063; // (anonymous)
        });
    }
    console.log(sum);
}
// A second use stops a minifier from inlining them.
process.kept = [_shapes_js__WEBPACK_IMPORTED_MODULE_1__.declared, _shapes_js__WEBPACK_IMPORTED_MODULE_1__.arrow, _shapes_js__WEBPACK_IMPORTED_MODULE_1__.typed, _shapes_js__WEBPACK_IMPORTED_MODULE_1__.waited, _acme_mix__WEBPACK_IMPORTED_MODULE_0__.scramble, main];
main(Number(process.argv[2] ?? 1e6));

})();

/******/ })()
;
//# sourceMappingURL=main.js.map