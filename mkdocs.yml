# scripts/site gathers the pages, with the files that they link to, and builds this.
site_name: gibbsite
docs_dir: !ENV GIBBSITE_PAGES
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false # which would come from another host
plugins: [search]
validation:
  anchors: warn

nav:
  - README.md
  - docs/first-ten-minutes.md
  - Guides:
      - docs/tables.md
      - docs/images.md
      - docs/proteins.md
      - docs/spins.md
      - docs/sequences.md
      - docs/ratings.md
      - docs/text.md
      - docs/labels.md
      - docs/energy.md
  - Reference:
      - docs/commands.md
      - docs/results.md
      - docs/python.md
      - docs/c.md
      - docs/models.md
      - docs/evaluation.md
      - docs/files.md
      - docs/model-files.md
      - docs/hardware.md
      - docs/performance.md
  - The project:
      - CHANGELOG.md
      - docs/texts.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - bench/README.md
