---@meta _
-- Buffers and pointers, and the `host` table. docs/bindings.md is their manual.

---@alias gpubench.IntegerType "i8"|"u8"|"i16"|"u16"|"i32"|"u32"|"i64"|"u64"
---@alias gpubench.FloatType "f8e4m3"|"f8e5m2"|"f16"|"bf16"|"f32"|"f64"
---@alias gpubench.Type gpubench.IntegerType|gpubench.FloatType|"bool"

---Anything that a case acquires. It is released when the case ends, or earlier by `<close>`.
---@class gpubench.Resource
local Resource = {}

---Releases it now. Any later use is an error.
function Resource:free() end

---@class gpubench.RandomOptions
---@field min? number default 0, or the least value of an integer type
---@field max? number exclusive for floats (default 1); inclusive for integers (default: the most)
---@field seed? integer gives the same data wherever it is used

---@class gpubench.NormalOptions
---@field mean? number default 0
---@field std? number the standard deviation; default 1
---@field seed? integer gives the same data wherever it is used

---Elements of one type. `#buffer` counts them; `buffer[i]`, from 0, indexes a host buffer.
---@class gpubench.Buffer: gpubench.Resource
---@field [integer] number
---@operator len: integer
local Buffer = {}

---@return gpubench.Type
function Buffer:type() end

---Sets every element: to a number, to random numbers, to its index, or to a function of its index.
---@param with number|boolean|"random"|"normal"|"iota"|fun(i: integer): number
---@param options? gpubench.RandomOptions|gpubench.NormalOptions|gpubench.Stream
---@param stream? gpubench.Stream
---@return gpubench.Buffer self
function Buffer:fill(with, options, stream) end

---Sets every byte.
---@param byte integer
---@param stream? gpubench.Stream
---@return gpubench.Buffer self
function Buffer:memset(byte, stream) end

---@param source gpubench.Buffer of the same type and length
---@param stream? gpubench.Stream
---@return gpubench.Buffer self
function Buffer:copy_from(source, stream) end

---Waits for all streams, and copies the elements to the host.
---@param into? gpubench.Buffer a host buffer of the same type and length; by default a new one
---@return gpubench.Buffer
function Buffer:download(into) end

---A new buffer in the same place and shape, in C order, each element rounded to the nearest.
---@param type gpubench.Type
---@return gpubench.Buffer
function Buffer:convert(type) end

---Writes a NumPy .npy file. It needs --trust.
---@param file string relative to the working folder
---@return gpubench.Buffer self
function Buffer:save(file) end

---A buffer over some of this one's elements. It shares their memory.
---@param first number from 0
---@param count? number by default the rest
---@return gpubench.Buffer
function Buffer:view(first, count) end

---The same memory with a shape, in C order. One dimension may be -1, and is then inferred.
---@param ... number|number[] the dimensions, or one list of them
---@return gpubench.Buffer
function Buffer:reshape(...) end

---The same memory with its axes in another order, as a transposed matrix has them.
---@param ... integer|integer[] each axis once, from 0, or one list of them
---@return gpubench.Buffer
function Buffer:permute(...) end

---The stride of each axis, in elements.
---@return integer[]
function Buffer:strides() end

---The dimensions: `{ #buffer }` for a buffer without a shape.
---@return integer[]
function Buffer:shape() end

---The address of the first element. A Vulkan buffer has none.
---@return gpubench.Pointer
function Buffer:pointer() end

---An address, which a CUDA kernel takes for a pointer to any type.
---@class gpubench.Pointer: gpubench.Resource
local Pointer = {}

---@param bytes number may be negative
---@return gpubench.Pointer
function Pointer:offset(bytes) end

---@return boolean
function Pointer:is_null() end

---@return integer
function Pointer:address() end

---@class gpubench.HostOptions
---@field pinned? boolean page-locked: copies are asynchronous, and CUDA kernels can use it

---@class gpubench.host
host = {}

---A buffer in host memory.
---@param type gpubench.Type
---@param count number
---@param options? gpubench.HostOptions
---@return gpubench.Buffer
function host.alloc(type, count, options) end

---@class gpubench.LoadOptions
---@field name? string of the array, in a .npz or safetensors file that has several
---@field type? gpubench.Type

---Reads an array of a .npy, .npz or safetensors file, or a file of raw little-endian elements.
---@param file string
---@param type? gpubench.Type|gpubench.LoadOptions a raw file needs its type
---@return gpubench.Buffer buffer with the array's shape
---@return integer[] shape
function host.load(file, type) end
