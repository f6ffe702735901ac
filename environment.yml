name: coursekit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - ipywidgets
  - jupyterlab
  - matplotlib
  - nbgrader
  - numpy
  - pandas
  - scikit-learn
  - scipy
  - statsmodels
  - pip
  - pip:
      - .
