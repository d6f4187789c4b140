var __awaiter = (this && this.__awaiter) || function (thisArg, _arguments, P, generator) {
    function adopt(value) { return value instanceof P ? value : new P(function (resolve) { resolve(value); }); }
    return new (P || (P = Promise))(function (resolve, reject) {
        function fulfilled(value) { try { step(generator.next(value)); } catch (e) { reject(e); } }
        function rejected(value) { try { step(generator["throw"](value)); } catch (e) { reject(e); } }
        function step(result) { result.done ? resolve(result.value) : adopt(result.value).then(fulfilled, rejected); }
        step((generator = generator.apply(thisArg, _arguments || [])).next());
    });
};
var __classPrivateFieldGet = (this && this.__classPrivateFieldGet) || function (receiver, state, kind, f) {
    if (kind === "a" && !f) throw new TypeError("Private accessor was defined without a getter");
    if (typeof state === "function" ? receiver !== state || !f : !state.has(receiver)) throw new TypeError("Cannot read private member from an object whose class did not declare it");
    return kind === "m" ? f : kind === "a" ? f.call(receiver) : f ? f.value : state.get(receiver);
};
var _Grid_instances, _Grid_hidden;
// One function of each shape. Each divides in a loop, on the line that names it.
export const FACES = "😀😀😀😀😀😀😀😀 é";
export function declared(size) {
    let x = FACES.length;
    for (let i = 1; i < size.n; i++) {
        x = (x * 3 + i) % 1013; // declared
    }
    return x;
}
export const arrow = (n) => {
    let x = 1;
    for (let i = 1; i < n; i++)
        x = (x * 5 + i) % 1019; // arrow
    return x;
};
export const typed = n => {
    let x = 1;
    for (let i = 1; i < n; i++)
        x = (x * 9 + i) % 1021; // typed
    return x;
};
export function waited(n) {
    return __awaiter(this, void 0, void 0, function* () {
        let x = 1;
        for (let i = 1; i < n; i++)
            x = (x * 11 + i) % 1031; // waited
        return x;
    });
}
export class Grid {
    constructor(n) {
        _Grid_instances.add(this);
        this.n = n;
        this.x = 1;
        for (let i = 1; i < n; i++)
            this.x = (this.x * 13 + i) % 1033; // Grid
    }
    get area() {
        for (let i = 1; i < this.n; i++)
            this.x = (this.x * 15 + i) % 1039; // get area
        return __classPrivateFieldGet(this, _Grid_instances, "m", _Grid_hidden).call(this);
    }
    static method(n) {
        let x = 1;
        for (let i = 1; i < n; i++)
            x = (x * 19 + i) % 1051; // method
        return x;
    }
}
_Grid_instances = new WeakSet(), _Grid_hidden = function _Grid_hidden() {
    for (let i = 1; i < this.n; i++)
        this.x = (this.x * 17 + i) % 1049; // #hidden
    return this.x;
};
export const table = {
    property: function (n) {
        let x = 1;
        for (let i = 1; i < n; i++)
            x = (x * 21 + i) % 1061; // property
        return x;
    },
};
//# sourceMappingURL=shapes.js.map