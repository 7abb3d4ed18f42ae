import random

from agentpacks.engine.runtime.shell.lexer import Lexer
from agentpacks.engine.runtime.shell.tree import Budget

PIECES = [*"    ab2=*é\t\r\n\f;&|<>()'\"\\$`{}#", "&&", "||", " | ", "x" * 600]


def test_the_shortcut_for_plain_words_agrees_with_the_pattern():
    chance, taken = random.Random(0), 0
    for _ in range(3000):
        lexer = Lexer("".join(chance.choices(PIECES, k=chance.randrange(5))), 0, Budget())
        if token := lexer._spaced_token():
            taken += 1
            assert token == lexer._any_token(), lexer.text
    assert taken > 500
