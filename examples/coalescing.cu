// Coalescing: weigh a million particles. Profile it with coalescing.cfg and look at gld_incoherent.
//
// bad   An array of structs. A warp's 32 masses lie 32 bytes apart, so it fetches 32 sectors and uses 4.
// good  An array of masses. The 32 lie side by side, in 4 sectors.
#include "examples/example.cuh"

constexpr int particle_count = 1 << 20;
constexpr float gravity = 9.81f;

struct Particle {
  float position[3];
  float velocity[3];
  float charge;
  float mass;
};

__global__ void weigh_strided(const Particle* particles, float* weights) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float mass = particles[i].mass;
  weights[i] = gravity * mass;
}

__global__ void weigh_coalesced(const float* masses, float* weights) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float mass = masses[i];
  weights[i] = gravity * mass;
}

static float mass_of(int particle) { return static_cast<float>(particle % 1000); }

template <class Input>
static bool weighs_right(void (*kernel)(const Input*, float*), const std::vector<Input>& input) {
  const DeviceArray<Input> on_device(input);
  const DeviceArray<float> weights(particle_count);
  kernel<<<particle_count / block_size, block_size>>>(on_device.data(), weights.data());

  std::vector<float> expected(particle_count);
  for (int i = 0; i < particle_count; ++i) expected[i] = gravity * mass_of(i);
  return weights.to_host() == expected;
}

static bool array_of_structs() {
  std::vector<Particle> particles(particle_count);
  for (int i = 0; i < particle_count; ++i) particles[i].mass = mass_of(i);
  return weighs_right(weigh_strided, particles);
}

static bool array_of_masses() {
  std::vector<float> masses(particle_count);
  for (int i = 0; i < particle_count; ++i) masses[i] = mass_of(i);
  return weighs_right(weigh_coalesced, masses);
}

int main(int argc, char** argv) { return run_variants(argc, argv, array_of_structs, array_of_masses); }
