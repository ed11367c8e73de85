// Extends GCC with `#pragma livecpp instantiate`, which instantiates the templates used so far.
//
// GCC writes a precompiled header before it instantiates the function templates that the header
// uses, so every later compile does that work again: 18 of the 31 ms of a one-line plugin with
// g++ 12. The pragma ends the header and does for GCC what -fpch-instantiate-templates does for
// clang. Only the compile that writes the header loads this extension.
//
// The declarations are GCC's own, repeated so that its development headers are not needed. Where
// a GCC lacks one, the extension fails to load and the header is precompiled without it.

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
struct cpp_reader;
void c_register_pragma(const char* space, const char* name, void (*handler)(cpp_reader*));
void instantiate_pending_templates(int retries);
extern int at_eof;

// GCC instantiates only at the end of a file, where it settles each function's linkage at once. A virtual
// destructor whose linkage was left open crashes g++ 14.2 in every compile that loads the header.
static void instantiate(cpp_reader* /*reader*/) {
    at_eof = 1;
    instantiate_pending_templates(0);
    at_eof = 0;
}

extern "C" {

int get_named_event_id(const char* name, int insert);
void register_callback(const char* extension, int event, void (*callback)(void*, void*), void* data);

int plugin_is_GPL_compatible;

int plugin_init(void* /*arguments*/, void* /*version*/) {
    const auto add_pragma = [](void*, void*) { c_register_pragma("livecpp", "instantiate", instantiate); };
    register_callback("livecpp", get_named_event_id("PLUGIN_PRAGMAS", 0), add_pragma, nullptr);
    return 0;
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
