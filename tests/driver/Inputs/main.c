void corrupt(void);

int main(void) {
  corrupt();
  return 1;
}
