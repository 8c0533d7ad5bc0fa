import type { ClusterSpec } from '../spec/cluster-spec';

/** EKS puts no control plane in these. */
export const REFUSED_ZONE_IDS = ['use1-az3', 'usw1-az2', 'cac1-az3'];

export const regionOf = (zones: readonly string[]): string => /^\D+\d+/.exec(zones[0] ?? '')?.[0] ?? '';

/** A Local or Wavelength Zone has more than one letter after its region's name, as in us-west-2-lax-1a. */
export const isLocalZone = (zone: string): boolean => zone.length > regionOf([zone]).length + 1;

export function controlPlaneZones({ zones, network }: ClusterSpec): readonly string[] {
  if (network?.controlPlaneZones) return network.controlPlaneZones;
  const own = zones.filter((zone) =>
    network?.subnets?.some((each) => each.zone === zone && each.role === 'control-plane'),
  );
  return (own.length > 0 ? own : zones).slice(0, 2);
}
