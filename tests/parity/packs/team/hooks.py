import os


def owners(args, ctx):
    return f"{args or 'Everything'} belongs to the platform team."


def licences(args, ctx):
    found = os.path.exists(os.path.join(ctx.root, args.get("path") or ".", "LICENSE"))
    return "The licence is in place." if found else "There is no licence."
