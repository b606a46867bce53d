site_name: dendril
site_dir: build/site
strict: true
exclude_docs: "*.py*"
validation: {anchors: warn, omitted_files: warn}
markdown_extensions: [pymdownx.superfences]
theme: {name: readthedocs, highlightjs: false}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            filters: ["!^_"]
nav:
  - index.md
  - installing.md
  - Scenes: [command.md, unmixing.md, scenes.md, formats.md, sensors.md, libraries.md, cluster.md]
  - Classifiers and memories: [classifiers.md, hyperboxes.md, memories.md, tables.md, models.md]
  - Lattice networks: [algebra.md, neurons.md, torch.md]
  - Hadamard: [hadamard.md, hadamard_circuits.md, hadamard_estimators.md, hadamard_corrections.md]
  - Reference: [commands.md, reference.md, papers.md, benchmarks.md, architecture.md]
