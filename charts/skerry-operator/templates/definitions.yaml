{{- /* They are not in crds/, since Helm never upgrades what is there. An uninstall keeps them. */}}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
