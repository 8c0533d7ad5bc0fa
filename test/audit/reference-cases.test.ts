// Plans of small configurations that are kept beside the reference files. Subnets are three /24s in most.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { auditTerraform } from '../../lib/audit';
import { referencePath, referenceTest } from '../support/reference';
import { problems } from './fixtures';

const CASES = {
  'two-clusters': ['does-not-fit', /needs 420 IPs and has 251/],
  slice: ['not-checked', /needs 510 IPs and has 251/],
  'module-own-subnet': ['not-checked', /its nodes are all in/],
  'module-max-pods': ['unsafe', /is 110.* serve 29/],
  'karpenter-gitops': ['not-checked', /no NodePool/],
  'no-limit': ['not-checked', /room for 6 nodes/],
  'reserved-enis': ['unsafe', /is 58.* serve 44/],
  'prefix-eniconfig': ['not-checked', /needs 565 IPs and has 251/],
  cilium: ['fits', /^$/],
  'spot-surge': ['fits', /3,600 of 4,091.*every Spot node/],
  'phantom-cluster': ['fits', /^$/],
  'eniconfig-slice': ['fits', /^$/],
  'class-unknown': ['fits', /^$/],
} as const;

for (const [name, [verdict, message]] of Object.entries(CASES)) {
  referenceTest(`${name}: ${verdict}`, () => {
    const json = JSON.parse(gunzipSync(readFileSync(referencePath(`../audit-cases/${name}.plan.json.gz`))).toString());
    const result = auditTerraform(json, { select: name === 'two-clusters' ? 'blue' : undefined });
    expect([result.verdict, problems(result)[0]?.message ?? '']).toEqual([verdict, expect.stringMatching(message)]);
  });
}
