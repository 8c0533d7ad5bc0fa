import type { Manifest } from '../lib/cli/manifest';

// Each major release of the bindings accepts one minor release of cdktn, and these are the ones for 0.24. An open range
// would not do: npm takes the newest release in a range, and then fails on its peers.
const PEERS = {
  '@cdktn/provider-aws': '^25.7.0',
  '@cdktn/provider-helm': '^15.0.0',
  '@cdktn/provider-kubernetes': '^17.0.0',
  cdktn: '^0.24.0',
  constructs: '>=10.6.0 <10.8.0',
};

/** Renames packages and commands. CDK Terrain kept the names of cdktf.json and cdktf.out. */
export function toTerrain(text: string): string {
  return text.replace(/\bcdktf\b(?!\.(json|out)\b)/g, 'cdktn');
}

export function terrainManifest(manifest: Manifest): Manifest & Record<string, unknown> {
  const renamed = JSON.parse(toTerrain(JSON.stringify(manifest))) as Manifest;
  return {
    ...renamed,
    description: 'CDK Terrain constructs for Amazon EKS clusters that do not run out of pod IPs',
    // That of the AWS bindings.
    engines: { node: '>=22.11.0' },
    scripts: undefined,
    peerDependencies: PEERS,
    // `eks-headroom init` takes its versions from here.
    devDependencies: { ...renamed.devDependencies, ...PEERS, 'cdktn-cli': PEERS.cdktn },
  };
}
