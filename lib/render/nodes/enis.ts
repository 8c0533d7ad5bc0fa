// A group's ENI settings, under the names that both a launch template and an EC2NodeClass give them.
import type { NodeGroupPlan } from '../../plan/cluster-plan';

export const connectionTracking = ({ conntrack }: NodeGroupPlan): object | undefined =>
  conntrack && {
    tcpEstablishedTimeout: conntrack.tcpEstablishedSeconds,
    udpStreamTimeout: conntrack.udpStreamSeconds,
    udpTimeout: conntrack.udpSeconds,
  };

export const efaInterfaces = ({ efaInterfaces: all }: NodeGroupPlan): { interfaceType: string }[] | undefined =>
  all?.map(({ card, device, type }) => ({ networkCardIndex: card, deviceIndex: device, interfaceType: type }));
