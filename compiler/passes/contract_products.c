/* Only a product with one user is fused: another user would see it rounded, and so with other bits. */
#include "compiler/analysis/users.h"
#include "compiler/passes/passes.h"

static Node *contract(Rewrite *r, Node *old) {
    const int *users = r->env;
    bool subtracts = ir_is_op(old, OP_SUB);
    if (!(subtracts || ir_is_op(old, OP_ADD)) || !type_in(old->is.type, FLOATS)) return NULL;
    for (int side = 1; side >= 0; side--) {
        Node *product = old->in[side];
        if (!ir_is_op(product, OP_MUL) || users[product->id] > 1 || product->axes != old->axes) continue;
        Node **in = rewritten_all(r, (Node *[]){product->in[0], product->in[1], old->in[1 - side]}, 3);
        if (subtracts) in[side ? 1 : 2] = ir_unary(r->g, OP_NEG, in[side ? 1 : 2]);
        return ir_op(r->g, OP_MULADD, old->is.type, in);
    }
    return NULL;
}

void contract_products(Compilation *c) { rewrite(c, contract, count_users(c)); }
