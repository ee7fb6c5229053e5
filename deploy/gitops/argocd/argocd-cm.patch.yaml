# Generated from health.lua by `npm run generate`. Do not edit.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.nodefleet.dev_Fleet: |
    -- The health of a Fleet or a NodePool. Argo CD passes the object as `obj`, and opens no string library.
    local function health(status, message)
      return { status = status, message = message or "" }
    end

    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local function holds(name)
      return conditions[name] ~= nil and conditions[name].status == "True"
    end

    local ready = conditions.Ready
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return health("Progressing", "waiting for the operator to see this spec")
    elseif obj.metadata.deletionTimestamp ~= nil then
      return health("Progressing", ready.message)
    elseif holds("Stalled") then
      return health("Degraded", conditions.Stalled.message)
    elseif holds("Paused") then
      return health("Suspended", conditions.Paused.message)
    elseif holds("Ready") then
      return health("Healthy", ready.message)
    end
    return health("Progressing", ready.message)
  resource.customizations.health.nodefleet.dev_NodePool: |
    -- The health of a Fleet or a NodePool. Argo CD passes the object as `obj`, and opens no string library.
    local function health(status, message)
      return { status = status, message = message or "" }
    end

    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local function holds(name)
      return conditions[name] ~= nil and conditions[name].status == "True"
    end

    local ready = conditions.Ready
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return health("Progressing", "waiting for the operator to see this spec")
    elseif obj.metadata.deletionTimestamp ~= nil then
      return health("Progressing", ready.message)
    elseif holds("Stalled") then
      return health("Degraded", conditions.Stalled.message)
    elseif holds("Paused") then
      return health("Suspended", conditions.Paused.message)
    elseif holds("Ready") then
      return health("Healthy", ready.message)
    end
    return health("Progressing", ready.message)
