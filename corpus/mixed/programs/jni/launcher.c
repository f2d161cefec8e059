// Usage: launcher LIBJVM OPTION...
// Loads a JVM as an application that embeds one does, and runs Host in it.
#include <assert.h>
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

static void on_java_exit(jint status) {
  printf("Java exits with %d\n", status);
}

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  assert(library);
  jint (*create)(JavaVM **, void **, void *);
  *(void **)&create = dlsym(library, "JNI_CreateJavaVM");

  JavaVMOption options[argc];
  options[0] = (JavaVMOption){"exit", (void *)on_java_exit};
  for (int i = 2; i < argc; i++)
    options[i - 1] = (JavaVMOption){argv[i], NULL};
  JavaVMInitArgs arguments = {JNI_VERSION_10, argc - 1, options, JNI_FALSE};
  JavaVM *machine;
  JNIEnv *env;
  jint status = create(&machine, (void **)&env, &arguments);
  assert(status == JNI_OK);

  jclass host = (*env)->FindClass(env, "Host");
  jmethodID start =
      (*env)->GetStaticMethodID(env, host, "main", "([Ljava/lang/String;)V");
  (*env)->CallStaticVoidMethod(env, host, start, NULL);
  assert(!(*env)->ExceptionCheck(env));

  jclass system = (*env)->FindClass(env, "java/lang/System");
  jmethodID leave = (*env)->GetStaticMethodID(env, system, "exit", "(I)V");
  (*env)->CallStaticVoidMethod(env, system, leave, 0);
  return EXIT_FAILURE;
}
