-- Rules that say what a value in a result file must be. A rule validates a decoded value, and also
-- describes itself, so that a test can hold the Lua types and the manual against it.
local rules = {}

---@class Rule
---@field type string as a Lua annotation writes it
---@field validate fun(value: any): string?, string? for a bad value: what it should be, and the
---  path from the value to the bad part
---@field plain? string a Lua type, if having it is all that the rule asks. A large file has
---  millions of such values, and they pass without a call of `validate`.
---@field element? Rule of a list or a map
---@field members? table<string, Rule> of an object
---@field required? string[] of those members

local type = type

---@param name string a Lua type
---@param wanted string
---@return Rule
local function of_type(name, wanted)
  local function validate(value) return type(value) ~= name and wanted or nil, "" end
  return { type = name, plain = name, validate = validate }
end

rules.text = of_type("string", "text")
rules.number = of_type("number", "a number")
rules.flag = of_type("boolean", "true or false")

---Written as an integer, though any number is accepted.
---@type Rule
rules.count = { type = "integer", plain = "number", validate = rules.number.validate }

---@param annotation string
---@param wanted string
---@param is_good fun(value: any): any
---@return Rule
function rules.where(annotation, wanted, is_good)
  local function validate(value) return not is_good(value) and wanted or nil, "" end
  return { type = annotation, validate = validate }
end

rules.index = rules.where("integer", "a whole number from 0", function(value)
  return math.type(value) and math.tointeger(value) and value >= 0
end)
rules.positive = rules.where("number", "a number above 0", function(value)
  return type(value) == "number" and value > 0
end)
rules.from_zero = rules.where("number", "a number from 0", function(value)
  return type(value) == "number" and value >= 0
end)
rules.scalar = rules.where("Scalar", "a number, text, true or false", function(value)
  return type(value) ~= "table"
end)

---@param element Rule
---@return Rule
function rules.list_of(element)
  local plain, validate_element = element.plain, element.validate
  local function validate(list)
    if type(list) ~= "table" or #list == 0 and next(list) then return "a list", "" end
    for i = 1, #list do
      if type(list[i]) ~= plain then
        local wanted, place = validate_element(list[i])
        if wanted then return wanted, ("[%d]%s"):format(i - 1, place) end
      end
    end
  end
  return { type = element.type .. "[]", element = element, validate = validate }
end

---@param members table<string, Rule>
---@param required string[]
---@param others? Rule for the keys that `members` does not name
---@return fun(value: any): string?, string?
local function object_validator(members, required, others)
  return function(object)
    if type(object) ~= "table" or object[1] ~= nil then return "an object", "" end
    for i = 1, #required do
      if object[required[i]] == nil then return "present", "." .. required[i] end
    end
    for key, value in next, object do
      local rule = members[key] or others
      if rule and type(value) ~= rule.plain then
        local wanted, place = rule.validate(value)
        if wanted then return wanted, "." .. key .. place end
      end
    end
  end
end

---Keys that it does not name pass as they are, since a later release may add some.
---@param class string its name in the Lua types
---@param members table<string, Rule>
---@param required? string[]
---@return Rule
function rules.object(class, members, required)
  required = required or {}
  local validate = object_validator(members, required)
  return { type = class, members = members, required = required, validate = validate }
end

---An object with any keys.
---@param element Rule
---@param alias? string its name in the Lua types, if it has one
---@return Rule
function rules.map_of(element, alias)
  local annotation = alias or ("table<string, %s>"):format(element.type)
  return { type = annotation, element = element, validate = object_validator({}, {}, element) }
end

return rules
