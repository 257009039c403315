site_name: bayeswood
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: |
  *.py
  __pycache__/
nav:
  - Tutorial: index.md
  - install.md
  - app.md
  - weka.md
  - Guides:
      - data.md
      - credit-guide.md
      - clinical-guide.md
      - databases.md
      - survey-guide.md
      - text.md
      - evaluation.md
      - validation.md
      - editing.md
      - explaining.md
      - reports.md
      - privacy.md
      - embedding.md
      - serving.md
      - network-guide.md
      - scikit-learn.md
      - large-data.md
      - updating.md
  - Methods:
      - which-method.md
      - accuracy.md
      - card.md
      - risk-score.md
      - logistic.md
      - refined-nb.md
      - naive-bayes.md
      - trees.md
      - selective.md
      - augmented.md
      - networks.md
      - study.md
  - Look up:
      - reference.md
      - model-file.md
      - limits.md
      - benchmarks.md
      - architecture.md
