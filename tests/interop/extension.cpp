// A Python extension that carries its own copy of cujit. It is built twice, under two names.

#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <cujit/cujit.hpp>
#include <cujit/dlpack.hpp>

namespace {

constexpr const char* unused_name = "dltensor";

/// Lives until the interpreter exits.
struct Statics {
  cujit::Device device{0};
  cujit::Stream stream{device};
  cujit::DevicePtr<float> scratch = stream.alloc<float>(16);
  cujit::Kernel scale = cujit::Program{R"(
    __global__ void scale(float* values, float factor, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) values[i] *= factor;
    })"}
                            .kernel(device, "scale");
};

const Statics& statics() {
  static const Statics instance;
  return instance;
}

cujit::Stream stream_at(unsigned long long handle) {
  return cujit::Stream::borrow(reinterpret_cast<CUstream>(handle));
}

cujit::DevicePtr<float> consume(PyObject* capsule) {
  auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unused_name));
  auto memory = cujit::from_dlpack<float>(tensor).memory;
  PyCapsule_SetName(capsule, "used_dltensor");
  return memory;
}

PyObject* lend(const cujit::DevicePtr<float>& memory, const cujit::Stream& consumer) {
  return PyCapsule_New(cujit::to_dlpack(memory, consumer), unused_name, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, unused_name) == 0) return;
    auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unused_name));
    tensor->deleter(tensor);
  });
}

PyObject* own_stream(PyObject* /*arguments*/) {
  return PyLong_FromVoidPtr(statics().stream.native());
}

PyObject* live_streams(PyObject* /*arguments*/) {
  return PyLong_FromSize_t(cujit::Stream::live_count());
}

/// ones(count, stream): a tensor for use on that stream.
PyObject* ones(PyObject* arguments) {
  unsigned count = 0;
  unsigned long long stream = 0;
  if (PyArg_ParseTuple(arguments, "IK", &count, &stream) == 0) return nullptr;
  const auto memory = statics().stream.alloc<float>(count);
  statics().stream.fill(memory, 1.0f);
  return lend(memory, stream_at(stream));
}

/// scale(tensor, factor, stream): multiplies in place, and lends the tensor on.
PyObject* scale(PyObject* arguments) {
  PyObject* capsule = nullptr;
  float factor = 0;
  unsigned long long handle = 0;
  if (PyArg_ParseTuple(arguments, "OfK", &capsule, &factor, &handle) == 0) return nullptr;
  const cujit::Stream stream = stream_at(handle);
  const auto memory = consume(capsule);
  stream.launch(statics().scale, cujit::cover(memory.size()), memory, factor, memory.size());
  return lend(memory, stream);
}

/// last(tensor, stream): its last element.
PyObject* last(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unsigned long long stream = 0;
  if (PyArg_ParseTuple(arguments, "OK", &capsule, &stream) == 0) return nullptr;
  return PyFloat_FromDouble(stream_at(stream).download(consume(capsule)).back());
}

template <PyObject* (*Function)(PyObject*)>
PyObject* guarded(PyObject* /*module*/, PyObject* arguments) {
  try {
    return Function(arguments);
  } catch (const cujit::Error& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
}

PyMethodDef methods[]{
    {"own_stream", guarded<own_stream>, METH_NOARGS, nullptr},
    {"live_streams", guarded<live_streams>, METH_NOARGS, nullptr},
    {"ones", guarded<ones>, METH_VARARGS, nullptr},
    {"scale", guarded<scale>, METH_VARARGS, nullptr},
    {"last", guarded<last>, METH_VARARGS, nullptr},
    {},
};

PyModuleDef definition{PyModuleDef_HEAD_INIT, NAME, nullptr, -1, methods, {}, {}, {}, {}};

}  // namespace

PyMODINIT_FUNC INITIALIZE() { return PyModule_Create(&definition); }
