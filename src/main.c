#include "cli/commands.h"

int main(int argc, char **argv)
{
    return (int)commands_dispatch(argc - 1, argv + 1);
}
