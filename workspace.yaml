load_from:
  - python_module:
      module_name: insight_assets.definitions
      location_name: group_insight
