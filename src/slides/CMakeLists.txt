# The tables of Xu's slides.
