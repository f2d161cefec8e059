// The native methods of Host, through the tables of JNI and JVMTI.
#include <atomic>
#include <functional>
#include <jni.h>
#include <jvmti.h>
#include <stdexcept>
#include <thread>

namespace {

JavaVM *machine;
std::atomic<int> finishedCollections;

// Java holds the address of one as a number.
using Step = std::function<int(int)>;

jint apply(JNIEnv *env, jclass, jlong handle, jint value) try {
  return (*reinterpret_cast<Step *>(handle))(value);
} catch (const std::domain_error &error) {
  return env->ThrowNew(env->FindClass("java/lang/IllegalArgumentException"),
                       error.what());
}

jint callBack(JNIEnv *env, jclass, jobject step, jint value) {
  jmethodID method =
      env->GetMethodID(env->GetObjectClass(step), "applyAsInt", "(I)I");
  return env->CallIntMethod(step, method, value);
}

jint callBackOnThread(JNIEnv *env, jclass, jobject step, jint value) {
  jobject shared = env->NewGlobalRef(step);
  std::thread([&] {
    JNIEnv *own = nullptr;
    machine->AttachCurrentThread(reinterpret_cast<void **>(&own), nullptr);
    value = callBack(own, nullptr, shared, value);
    machine->DetachCurrentThread();
  }).join();
  env->DeleteGlobalRef(shared);
  return value;
}

template <class Function>
JNINativeMethod method(const char *name, const char *signature,
                       Function *function) {
  return {const_cast<char *>(name), const_cast<char *>(signature),
          reinterpret_cast<void *>(function)};
}

void watchCollections() {
  jvmtiEnv *tools = nullptr;
  machine->GetEnv(reinterpret_cast<void **>(&tools), JVMTI_VERSION_1_2);
  jvmtiCapabilities wanted{};
  wanted.can_generate_garbage_collection_events = 1;
  tools->AddCapabilities(&wanted);
  jvmtiEventCallbacks callbacks{};
  callbacks.GarbageCollectionFinish = [](jvmtiEnv *) { finishedCollections++; };
  tools->SetEventCallbacks(&callbacks, sizeof callbacks);
  tools->SetEventNotificationMode(
      JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, nullptr);
}

} // namespace

// The JVM finds these by their names. The others are registered.
extern "C" {

JNIEXPORT jlong Java_Host_open(JNIEnv *, jclass, jint factor) {
  return reinterpret_cast<jlong>(new Step([factor](int value) {
    if (value < 0)
      throw std::domain_error("negative");
    return value * factor;
  }));
}

JNIEXPORT void Java_Host_close(JNIEnv *, jclass, jlong handle) {
  delete reinterpret_cast<Step *>(handle);
}

JNIEXPORT jint Java_Host_collections(JNIEnv *, jclass) {
  return finishedCollections;
}

JNIEXPORT jint JNI_OnLoad(JavaVM *loader, void *) {
  machine = loader;
  JNIEnv *env = nullptr;
  machine->GetEnv(reinterpret_cast<void **>(&env), JNI_VERSION_10);
  const char *callsBack = "(Ljava/util/function/IntUnaryOperator;I)I";
  const JNINativeMethod methods[] = {
      method("apply", "(JI)I", apply), method("callBack", callsBack, callBack),
      method("callBackOnThread", callsBack, callBackOnThread)};
  env->RegisterNatives(env->FindClass("Host"), methods, std::size(methods));
  watchCollections();
  return JNI_VERSION_10;
}
}
