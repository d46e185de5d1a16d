"""Code for programs whose arguments are a language of their own. Facts name these as `module.function`."""
