import random

from core.domain.comments import Candidate, LineLocator, choose_candidate, create_anchor


def test_the_locator_chooses_as_a_scan_of_every_line_does():
    generator = random.Random(0)
    for _ in range(2000):
        old, new = (
            generator.choices(["}", " }", "", "a", "b"], k=generator.randint(1, 30)) for _ in range(2)
        )
        number = generator.randint(1, len(old))
        text, anchor = old[number - 1], create_anchor(old, number)
        candidates = [
            Candidate(index, *create_anchor(new, index)[:2])
            for index, line in enumerate(new, 1)
            if line.strip() == text.strip()
        ]
        expected = choose_candidate(candidates, text, anchor, number)
        assert LineLocator(new).relocate_line(text, anchor, number) == expected, (old, new, number)
