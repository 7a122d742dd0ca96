"""pytest misses these examples, as a public estimator's module is not its methods'."""

import doctest

import pytest

import skfeatnn

EXAMPLES = {
    f"{name}.{attribute}": member.__doc__
    for name in skfeatnn.__all__
    if getattr(skfeatnn, name).__module__ == "skfeatnn"
    for attribute, member in vars(getattr(skfeatnn, name)).items()
    if callable(member) and ">>>" in (member.__doc__ or "")
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_of_a_method(name):
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], {}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    assert attempted
    assert not failed
