{{- $crd := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "ec2nodeclasses.karpenter.k8s.aws" }}
{{- $tooOld := and $crd (not (contains "\"connectionTracking\"" (toJson $crd.spec))) }}
{{- range .Values.pools }}
{{- /* The API server would drop the unknown field in silence. */}}
{{- if and $tooOld (hasKey .nodeClass.spec "connectionTracking") }}
{{- fail "The installed Karpenter CRDs lack connectionTracking. Upgrade Karpenter and its CRDs to 1.13 or later, or give the group `conntrack: false`." }}
{{- end }}
{{- /* A class without maxPods relies on the controller, which may be one that someone else installed. */}}
{{- $needed := int .reservedEnis }}
{{- if $needed }}
{{- range (lookup "apps/v1" "Deployment" "" "").items }}
{{- if eq (dig "metadata" "labels" "app.kubernetes.io/name" "" .) "karpenter" }}
{{- $reserved := 0 }}
{{- range .spec.template.spec.containers }}
{{- range .env }}{{ if eq .name "RESERVED_ENIS" }}{{ $reserved = int .value }}{{ end }}{{ end }}
{{- end }}
{{- if lt $reserved $needed }}
{{- fail (printf "Karpenter runs with reservedENIs %d, so its nodes would admit more pods than they have IPs for. Set settings.reservedENIs to \"%d\" in its Helm values." $reserved $needed) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- /* Values are written out as data and never evaluated. */}}
---
{{ toJson .nodeClass }}
---
{{ toJson .nodePool }}
{{- end }}
