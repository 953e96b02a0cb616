// Loads each library that it is given, from C++, and prints its first method's first input.
#include <rnnc/compiler.h>

#include <iostream>
#include <memory>

int main(int count, char **arguments) {
    RnncOptions options = RNNC_OPTIONS_INIT;
    if (options.size != sizeof(options))
        return 1;
    for (int i = 1; i < count; i++) {
        RnncModel *loaded = nullptr;
        RnncError error;
        if (rnnc_model_load(arguments[i], &loaded, &error) != RNNC_OK) {
            std::cerr << error.message << '\n';
            return 1;
        }
        std::unique_ptr<RnncModel, void (*)(RnncModel *)> model(loaded, rnnc_model_destroy);
        std::cout << rnnc_model_info(model.get())->methods[0].inputs[0].type_text << '\n';
    }
}
