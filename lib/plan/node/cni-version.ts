import type { CniSpec } from '../spec/cluster-spec';

export const CNI_VERSION = /^v?(\d+)\.(\d+)\.(\d+)(-[0-9a-z.-]+)?$/;

function ordinal(version: string): number {
  const [, major, minor, patch] = CNI_VERSION.exec(version) ?? [];
  return Number(major) * 1e6 + Number(minor) * 1e3 + Number(patch);
}

/** No version stands for the newest. */
export function cniAtLeast(version: string | undefined, minimum: string): boolean {
  return version === undefined || ordinal(version) >= ordinal(minimum);
}

/** The versions that copy the primary ENI's connection-tracking timeouts to the ENIs that they attach. */
export const CONNTRACK_COPYING_VERSIONS = 'v1.21.2, or v1.22.1 and later';

/**
 * Matches every other version: those before v1.21.2, and v1.22.0, which was tagged before the copy was backported.
 * It is a pattern so that Terraform can apply the same rule to a version that only it knows.
 */
export const NOT_COPYING_CONNTRACK = '^v?(0[.]|1[.](1?[0-9][.]|20[.]|21[.][01]($|[^0-9])|22[.]0($|[^0-9])))';

/** No version stands for the newest. */
export function copiesConntrack(version: string | undefined): boolean {
  return version === undefined || !new RegExp(NOT_COPYING_CONNTRACK).test(version);
}

/** The features in use that the pinned version lacks. From the VPC CNI's README and CHANGELOG.md at v1.23.1. */
export function lackingFeatures(cni: CniSpec, metal: boolean, efa = false): { name: string; since: string }[] {
  const prefixes = cni.ipMode === 'prefix';
  const features: [used: unknown, name: string, since: string][] = [
    [cni.warmIpTarget, 'WARM_IP_TARGET', '1.1.0'],
    [cni.customNetworking, 'custom networking by zone label', '1.4.0'],
    [cni.maxEni, 'MAX_ENI', '1.4.0'],
    [cni.minimumIpTarget, 'MINIMUM_IP_TARGET', '1.6.0'],
    [cni.podSecurityGroups, 'pod security groups', '1.7.0'],
    [prefixes, 'prefix delegation', '1.9.0'],
    [cni.ipMode === 'ipv6', 'IPv6', '1.10.0'],
    [prefixes && metal, 'prefix delegation on bare metal', '1.11.0'],
    [cni.cooldownSeconds !== undefined, 'IP_COOLDOWN_PERIOD', '1.15.0'],
    [cni.ipMode === 'ipv6' && cni.podSecurityGroups, 'pod security groups with IPv6', '1.16.0'],
    // By the EKS User Guide.
    [efa, 'support for efa-only ENIs', '1.18.5'],
  ];
  return features.flatMap(([used, name, since]) => (used && !cniAtLeast(cni.version, since) ? { name, since } : []));
}
