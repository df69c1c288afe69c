-- Reads what a shared library offers and needs, without loading it: loading would run its code.
local elf = {}

---@class ElfSymbol
---@field is_function boolean
---@field address integer from where the library is loaded
---@field offset integer in the file
---@field size integer

---@class Elf
---@field exported table<string, ElfSymbol>
---@field runtime table<string, ElfSymbol> functions of a CUDA runtime that is linked into it
---@field soname? string by which other libraries ask for it
---@field unique table<string, integer> symbols of which a process has one, whichever libraries
---define them, with the place in the file of the byte that says so
---@field needed string[] libraries
---@field search string[] folders in which the loader looks for those

---@class ElfSection
---@field kind integer
---@field address integer
---@field offset integer
---@field size integer
---@field link integer the section that has its names

local MAGIC = "\127ELF\2\1" -- of 64 bits, little-endian
local HEADER_BYTES, SECTION_BYTES, SYMBOL_BYTES, DYNAMIC_BYTES = 64, 64, 24, 16
local ET_DYN = 3
local SHT_SYMTAB, SHT_DYNAMIC, SHT_DYNSYM = 2, 6, 11
local STT_OBJECT, STT_FUNC, STT_GNU_IFUNC = 1, 2, 10
local STB_LOCAL, STB_WEAK, STB_GNU_UNIQUE = 0, 2, 10
local DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 14, 15, 29

---What to write at a place in `unique`, for each library to keep its own.
elf.WEAK_OBJECT = string.char(STB_WEAK << 4 | STT_OBJECT)

---@param file file*
---@param offset integer
---@param size integer
---@return string
local function read_at(file, offset, size)
  assert(offset >= 0 and size >= 0 and offset + size <= file:seek "end")
  file:seek("set", offset)
  return file:read(size) or ""
end

---@param file file*
---@param header string
---@return table<integer, ElfSection> from 0
local function read_sections(file, header)
  local start, count = string.unpack("<i8", header, 41), string.unpack("<I2", header, 61)
  local bytes, sections = read_at(file, start, count * SECTION_BYTES), {}
  for i = 0, count - 1 do
    local _, kind, _, address, offset, size, link =
      string.unpack("<I4I4i8i8i8i8I4", bytes, i * SECTION_BYTES + 1)
    sections[i] = { kind = kind, address = address, offset = offset, size = size, link = link }
  end
  return sections
end

---@class ElfTable
---@field bytes string
---@field names string
---@field offset integer

---@param file file*
---@param sections table<integer, ElfSection>
---@param kind integer
---@return ElfTable
local function read_table(file, sections, kind)
  for _, section in ipairs(sections) do
    if section.kind == kind then
      local names = sections[section.link]
      return {
        bytes = read_at(file, section.offset, section.size),
        names = read_at(file, names.offset, names.size),
        offset = section.offset,
      }
    end
  end
  return { bytes = "", names = "", offset = 0 }
end

---Calls `visit` for each symbol that the library itself defines.
---@param symbols ElfTable
---@param sections table<integer, ElfSection>
---@param visit fun(name: string, symbol: ElfSymbol, binding: integer, info_at: integer)
local function each_symbol(symbols, sections, visit)
  for at = 0, #symbols.bytes - SYMBOL_BYTES, SYMBOL_BYTES do
    local name, info, _, index, address, size = string.unpack("<I4BBI2i8i8", symbols.bytes, at + 1)
    local section = index > 0 and sections[index]
    if section then
      local symbol = {
        is_function = info & 15 == STT_FUNC or info & 15 == STT_GNU_IFUNC,
        address = address,
        offset = address - section.address + section.offset,
        size = size,
      }
      local info_at = info & 15 == STT_OBJECT and symbols.offset + at + 4 or 0
      visit(string.unpack("z", symbols.names, name + 1), symbol, info >> 4, info_at)
    end
  end
end

---@param library Elf
---@param dynamic ElfTable
local function read_needs(library, dynamic)
  for at = 1, #dynamic.bytes, DYNAMIC_BYTES do
    local tag, value = string.unpack("<i8i8", dynamic.bytes, at)
    if tag == DT_NEEDED then
      table.insert(library.needed, (string.unpack("z", dynamic.names, value + 1)))
    elseif tag == DT_SONAME then
      library.soname = string.unpack("z", dynamic.names, value + 1)
    elseif tag == DT_RPATH or tag == DT_RUNPATH then
      for folder in string.unpack("z", dynamic.names, value + 1):gmatch "[^:]+" do
        table.insert(library.search, folder)
      end
    end
  end
end

---@param file file*
---@param header string
---@return Elf
local function parse(file, header)
  local sections = read_sections(file, header)
  local library = { exported = {}, runtime = {}, unique = {}, needed = {}, search = {} }
  each_symbol(read_table(file, sections, SHT_DYNSYM), sections, function(name, symbol, binding, at)
    if binding ~= STB_LOCAL then library.exported[name] = symbol end
    if binding == STB_GNU_UNIQUE and at > 0 then library.unique[name] = at end
  end)
  each_symbol(read_table(file, sections, SHT_SYMTAB), sections, function(name, symbol)
    if name:find "^cudaGet" then library.runtime[name] = symbol end
  end)
  read_needs(library, read_table(file, sections, SHT_DYNAMIC))
  return library
end

---@return integer machine that this program is for
local function own_machine()
  local file <close> = assert(io.open("/proc/self/exe", "rb"))
  return (string.unpack("<I2", read_at(file, 18, 2)))
end

---@param path string
---@return Elf?
---@return string? problem to follow the file's name
function elf.read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, "cannot be read: " .. problem end
  local header = file:read(HEADER_BYTES) or ""
  if #header < HEADER_BYTES or header:sub(1, #MAGIC) ~= MAGIC then
    return nil, "is not a shared library for 64-bit Linux"
  end
  local kind, machine = string.unpack("<I2I2", header, 17)
  if kind ~= ET_DYN then return nil, "is not a shared library; link it with -shared" end
  if machine ~= own_machine() then return nil, "was built for another kind of processor" end
  local is_whole, library = pcall(parse, file, header)
  if not is_whole then return nil, "is damaged or cut short" end
  return library
end

---@param path string
---@param symbol ElfSymbol a constant
---@return string bytes
function elf.constant(path, symbol)
  local file <close> = assert(io.open(path, "rb"))
  return read_at(file, symbol.offset, symbol.size)
end

return elf
