/* The shape of a panel, from the length of its rows. */
#include "compiler/analysis/panels.h"

#include "compiler/analysis/cost.h"

enum { LARGEST_BLOCK = 1024, FEWEST_ITEMS = 4 };
enum { FEWEST_ABREAST = 8 }; /* that fill a sector */
enum { MOST_TOTALS = 2048 }; /* that each of a panel's blocks reads from the others */

int bytes_of_total(const Node *reduction) {
    size_t bytes = 0;
    for (int i = 0; i < reduction->is.width; i++) bytes += arr_type_size(reduction->in[i]->is.type);
    return (int)bytes;
}

/* Whether the last of one or two bundles would leave a quarter of all their places empty. */
static bool leaves_many_idle(Compilation *c, Size columns, int abreast) {
    double places = size_reaches(&c->sizes, columns, abreast + 1) ? 2 * abreast : abreast;
    return !size_reaches(&c->sizes, columns, .75 * places + 1);
}

int abreast_for(Compilation *c, Size columns, int most) {
    int abreast = 1;
    while (abreast < most && size_reaches(&c->sizes, columns, abreast + 1)) abreast *= 2;
    while (abreast > FEWEST_ABREAST && leaves_many_idle(c, columns, abreast)) abreast /= 2;
    return abreast;
}

static int items_for(Compilation *c, const Node *fold, int arrays) {
    size_t bytes = sizeof(float);
    for (int i = 0; i < fold->is.width; i++)
        if (arr_type_size(fold->in[i]->is.type) > bytes) bytes = arr_type_size(fold->in[i]->is.type);
    int items = (int)((size_t)c->tuning.held_items * sizeof(float) / bytes) / arrays;
    items = 1 << top_bit((uint64_t)items | 1);
    return items > FEWEST_ITEMS ? items : FEWEST_ITEMS;
}

static bool fits(Compilation *c, Size length, double room) {
    return !size_reaches(&c->sizes, length, room + 1);
}

/* Shorter columns have more of them abreast. */
static Panel across(Compilation *c, const Node *fold, Size length, int items) {
    Size columns = size_of_axes(&c->sizes, fold, AXIS(top_bit(fold->axes)));
    int abreast = abreast_for(c, columns, c->tuning.panel_width), team = c->tuning.block / abreast;
    if (!fits(c, length, team * items)) return (Panel){abreast, c->tuning.panel_block / abreast, items};
    for (; team > 2 && fits(c, length, team / 2. * items); team /= 2) abreast *= 2;
    return (Panel){abreast, team, items};
}

/* One large block is better than several small ones, but those are better than several large ones. */
static Panel along(Compilation *c, Size length, int items) {
    int team = c->tuning.block;
    if (fits(c, length, LARGEST_BLOCK * items))
        while (!fits(c, length, team * items)) team *= 2;
    return (Panel){1, team, items};
}

/* All the tiles of a row must run at once, so they are no more than the multiprocessors. */
Panel panel_of(Compilation *c, const Node *fold, int arrays) {
    const Node *extent = ir_length(fold);
    Size length = size_of_extent(&c->sizes, extent);
    bool is_across = fold->is.flags & HELD_ACROSS;
    if (is_across && is_short(extent)) return (Panel){c->tuning.block, 1};
    int items = items_for(c, fold, arrays);
    Panel panel = is_across ? across(c, fold, length, items) : along(c, length, items);
    int tiles = MOST_TOTALS / panel.abreast < device_processors(c) ? MOST_TOTALS / panel.abreast
                                                                   : device_processors(c);
    if (!fits(c, length, (double)tiles * panel.team * panel.items)) return (Panel){0};
    panel.has_tiles = !fits(c, length, panel.team * panel.items);
    return panel;
}
