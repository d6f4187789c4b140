/* Two things that Windows 10 has and Wine 8 lacks. `check-wine` links this under both names. */

typedef struct { void *const *methods; } Object;
typedef struct { unsigned char alpha, red, green, blue; } Colour;

/* bcryptprimitives.dll: random bytes, which every wheel built with Rust asks for. */
#pragma comment(linker, "/export:ProcessPrng=advapi32.SystemFunction036")

/* Windows.UI.ViewManagement.dll: the UISettings class, without whose colours Qt aborts. */
static int query_interface(Object *self, const void *id, Object **found) {
    *found = self;
    return 0;
}

static int count_references(Object *self) { return 1; }

static int get_colour_value(Object *self, int kind, Colour *colour) {
    const Colour background = {255, 255, 255, 255}, text = {255}, accent = {255, 0, 120, 215};
    *colour = kind == 0 ? background : kind == 1 ? text : accent;
    return 0;
}

/* Slots 3 to 5 are IInspectable's, which Qt does not call. */
#define METHODS(own) {query_interface, count_references, count_references, [6] = own}

static void *const settings_methods[] = METHODS(get_colour_value);
static Object settings = {settings_methods};

static int activate_instance(Object *self, Object **instance) {
    *instance = &settings;
    return 0;
}

static void *const factory_methods[] = METHODS(activate_instance);
static Object factory = {factory_methods};

__declspec(dllexport) int DllGetActivationFactory(void *class_name, Object **found) {
    *found = &factory;
    return 0;
}
