site_name: bayeswood
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: |
  *.py
  __pycache__/
nav:
  - Guides:
      - index.md
      - install.md
      - app.md
      - credit-guide.md
      - clinical-guide.md
      - survey-guide.md
      - network-guide.md
      - weka.md
      - data.md
      - text.md
      - databases.md
      - large-data.md
      - evaluation.md
      - study.md
      - explaining.md
      - editing.md
      - validation.md
      - reports.md
      - privacy.md
      - embedding.md
      - serving.md
      - scikit-learn.md
  - Methods:
      - which-method.md
      - card.md
      - risk-score.md
      - refined-nb.md
      - logistic.md
      - naive-bayes.md
      - selective.md
      - trees.md
      - networks.md
  - Reference:
      - reference.md
      - model-file.md
      - limits.md
      - accuracy.md
      - benchmarks.md
      - architecture.md
validation:
  anchors: warn
