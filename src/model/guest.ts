/** What user data has to know about the cloud that it will run on. */
export interface Guest {
  /** Whether the machine can reach private addresses. */
  privateNetwork: boolean;
  /** A shell command that prints the machine's private address, where that is not on its default route. */
  privateAddressCommand?: string;
  /** A shell command that prints the Node's name, where the cloud controller manager needs its own. */
  nodeNameCommand?: string;
  userDataLimitBytes: number;
}
