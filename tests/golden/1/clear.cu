template <class T>
WAVECAST_GLOBAL void clear(T* x) {
  *x = T(0.0F);
}
