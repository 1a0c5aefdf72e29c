import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["src/report/page/*.js"],
    languageOptions: {sourceType: "script"},
    rules: {
      // The scripts share one scope, which tsc checks and ESLint cannot see.
      "no-undef": "off",
      "no-unused-vars": ["error", {vars: "local"}],
      eqeqeq: "error",
      "prefer-const": "error",
      // Names must stay text.
      "no-restricted-properties": [
        "error",
        {property: "innerHTML"},
        {property: "outerHTML"},
        {property: "insertAdjacentHTML"},
      ],
    },
  },
];
