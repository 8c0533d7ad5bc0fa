import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { referencePath } from '../../support/reference';
import { runTool } from '../rig';

const VERSION = '1.14.1';

// A test gives a chart the value `extra` for one more object, which it can then have fail.
const EXTRA = '{{ with .Values.extra }}{{ toJson . }}{{ end }}';

// The real CRDs, and in place of the controller a ConfigMap of the values that it would have been given.
const CHARTS = {
  'karpenter-crd': {
    files: {
      'pools.crd': 'crds/karpenter.sh_nodepools.yaml',
      'classes.crd': 'crds/karpenter.k8s.aws_ec2nodeclasses.yaml',
    },
    template: '{{ .Files.Get "pools.crd" }}\n---\n{{ .Files.Get "classes.crd" }}\n',
  },
  karpenter: {
    files: { 'values.yaml': 'karpenter-chart-values.yaml' },
    template:
      'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: karpenter }\ndata: { values: {{ toJson .Values | toJson }} }\n',
  },
  // The training example's device plugins, as charts that install nothing.
  'nvidia-device-plugin': { files: {}, template: '' },
  'aws-efa-k8s-device-plugin': { files: {}, template: '' },
};

/** A Helm repository on loopback, for `controller.repository`. Terraform fetches charts even to plan. */
export async function serveKarpenterCharts(scratch: string) {
  const directory = mkdtempSync(join(scratch, 'charts-'));
  const entries: Record<string, object[]> = {};
  for (const [name, { files, template }] of Object.entries(CHARTS)) {
    const chart = { apiVersion: 'v2', name, version: VERSION };
    mkdirSync(join(directory, name, 'templates'), { recursive: true });
    writeFileSync(join(directory, name, 'Chart.yaml'), JSON.stringify(chart));
    writeFileSync(join(directory, name, 'templates/objects.yaml'), template);
    writeFileSync(join(directory, name, 'templates/extra.yaml'), EXTRA);
    for (const [file, source] of Object.entries<string>(files))
      copyFileSync(referencePath(source), join(directory, name, file));
    await runTool('tar', ['-czf', `${name}.tgz`, name], { cwd: directory });
    entries[name] = [{ ...chart, urls: [`${name}.tgz`] }];
  }
  writeFileSync(join(directory, 'index.yaml'), JSON.stringify({ apiVersion: 'v1', entries }));

  const server = createServer((request, response) => {
    try {
      response.end(readFileSync(join(directory, basename(request.url!))));
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  server.unref();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}
