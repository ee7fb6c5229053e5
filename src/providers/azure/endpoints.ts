import { endpointFinder } from '../endpoints.js';

/** The only places that a credential goes to. The operator's settings can move them; a manifest or a Secret cannot. */
export const endpointOf = endpointFinder(
  {
    azure: 'https://management.azure.com',
    'azure-login': 'https://login.microsoftonline.com',
    'azure-prices': 'https://prices.azure.com',
  },
  'azure',
);
