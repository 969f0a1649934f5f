"""Shared by the tests of the pages."""


def drawn(page, n_classes, frame=0):
    page.locator(f'#stage[data-shown="{n_classes} {frame}"]').wait_for()
    return page
