import { createHash } from 'node:crypto';
import type { Mask } from '../../base/secrets/mask.ts';
import type { PermissionRequest } from '../../router/model/agent.ts';
import { exactGrantKey } from '../../router/questions/permissions.ts';
import { visibleRequest } from '../../router/text/invisible-characters.ts';

/** Masks a permission request that leaves a worker. If that changes it, grants match on a digest of the true text. */
export function maskRequest(request: PermissionRequest, mask: Mask): PermissionRequest {
  const hasSecret = ({ action, detail, reason = '' }: PermissionRequest): boolean =>
    [action, detail, reason].some((text) => mask(text) !== text);
  if (!hasSecret(request)) return request;
  const { action, detail, reason } = visibleRequest(request);
  const digest = createHash('sha256').update(exactGrantKey(request)).digest('hex');
  return { ...request, action: mask(action), detail: mask(detail), ...(reason && { reason: mask(reason) }), digest };
}
