def echo(args, ctx):
    return f"You typed <{args}>."


def oracle(args, ctx):
    return "The oracle says: " + ctx.model(f"Riddle me this: {args}")


def add(args, ctx):
    return f"The sum is {args['a'] + args['b']}, in a {ctx.state['mood']} mood."


def weigh(event, ctx):
    return {"deny": "That is too heavy."} if "anvil" in event.command else None


def tally(event, ctx):
    with ctx.state:
        ctx.state["tokens"] += event.usage.get("output", 0)
