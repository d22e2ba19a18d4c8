"""The one place where the standard library is altered behind the type checker's back."""


def patch(target: object, /, **attributes: object) -> None:
    """Sets attributes of a module or class, whether or not the WASI build has them."""
    for name, value in attributes.items():
        setattr(target, name, value)
