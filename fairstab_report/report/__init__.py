"""From a result to one HTML file. Modules here compute; the templates only lay out."""
