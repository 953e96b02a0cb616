# Builds the two hosts against an installed rnnc: cmake -S examples -B out -DCMAKE_PREFIX_PATH=...
cmake_minimum_required(VERSION 3.21)
project(rnnc_examples LANGUAGES C)

find_package(rnnc 0.1 REQUIRED)

add_executable(jit_host jit/host.c)
target_link_libraries(jit_host PRIVATE rnnc::compiler)

rnnc_add_model(net
  SOURCE ../models/layer_norm_lstm.py
  DEPENDS ../models/layers.py
  MODEL "lstm(16, 32)"
  INPUTS "f32[T, B, 16], (f32[B, 32], f32[B, 32])"
  OPTIONS --random-weights 0)
add_executable(compiled_host compiled/host.c)
target_link_libraries(compiled_host PRIVATE net)
